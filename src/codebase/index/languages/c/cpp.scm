(namespace_definition) @namespace
(using_declaration) @using
[(alias_declaration) (namespace_alias_definition)] @alias
(class_specifier body: (_)) @class
(lambda_expression) @lambda
(for_range_loop) @loop
(catch_clause) @catch
[(new_expression) (compound_literal_expression)] @new
(field_initializer) @initializer
