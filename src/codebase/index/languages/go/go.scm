[(function_declaration) (method_declaration) (method_elem) (func_literal)] @function
[(type_spec) (type_alias)] @type
[
  (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (default_case) (communication_case)
] @block
(statement_list (block) @block)
(type_case) @case
[(short_var_declaration) (receive_statement)] @short
[(var_spec) (const_spec)] @variable
(range_clause) @range
[(call_expression) (type_conversion_expression)] @call
(import_spec) @import
(package_clause) @package
(literal_element [(identifier) (selector_expression)] @reference .)
(struct_type) @struct
(assignment_statement right: (expression_list [(identifier) (selector_expression)] @reference))
(return_statement (expression_list (identifier) @reference))
(literal_value (literal_element (literal_value) @row))
