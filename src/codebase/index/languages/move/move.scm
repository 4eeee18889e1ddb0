(source_file) @file
