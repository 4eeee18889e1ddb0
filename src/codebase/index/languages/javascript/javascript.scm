[
  (function_declaration) (generator_function_declaration) (function_expression) (generator_function)
  (arrow_function) (method_definition)
] @function
[(class_declaration) (class)] @class
(object) @object
(variable_declarator) @variable
(assignment_expression) @assignment
(for_in_statement) @loop
(return_statement) @return
[(call_expression) (new_expression)] @call
(import_statement) @import
(export_statement) @export
(pair value: [(identifier) (member_expression)] @reference)
(array (identifier) @reference)
(if_statement
  condition: (parenthesized_expression (binary_expression operator: "instanceof"))
  consequence: (statement_block) @narrowed)
(ternary_expression [(identifier) (member_expression)] @reference)
(binary_expression operator: ["||" "??"] right: (identifier) @reference)
(return_statement (identifier) @reference)
(object (pair key: (property_identifier) @_key (#any-of? @_key "path" "url" "route"))) @row
(pair key: (string) value: [(identifier) (member_expression) (arrow_function) (function_expression)]) @row
