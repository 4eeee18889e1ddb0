(function_definition) @function
(class_definition) @class
(lambda) @lambda
(call) @call
(decorator) @decorator
[(assignment) (named_expression)] @assignment
[(for_statement) (for_in_clause)] @loop
(as_pattern) @alias
(return_statement) @return
(import_statement) @import
(import_from_statement) @import_from
(pair value: [(identifier) (attribute)] @reference)
(list (identifier) @reference)
(assignment right: (identifier) @reference)
(conditional_expression (identifier) @reference)
(default_parameter value: (identifier) @reference)
(return_statement (identifier) @reference)
(list_comprehension) @comprehension
(tuple . (string) . [(identifier) (attribute) (call)]) @row
(pair key: (string) value: [(identifier) (attribute)]) @row
