(preproc_include) @include
(preproc_function_def) @macro
[(struct_specifier body: (_)) (union_specifier body: (_)) (enum_specifier body: (_))] @class
(type_definition) @typedef
(function_definition) @function
[(declaration) (field_declaration)] @declaration
(compound_statement (compound_statement) @block)
[(if_statement) (for_statement) (while_statement)] @block
(call_expression) @call
(initializer_list [(identifier) (pointer_expression)] @reference)
(initializer_pair value: [(identifier) (pointer_expression)] @reference)
(assignment_expression right: [(identifier) (pointer_expression)] @reference)
(init_declarator value: [(identifier) (pointer_expression)] @reference)
(return_statement (identifier) @reference)
