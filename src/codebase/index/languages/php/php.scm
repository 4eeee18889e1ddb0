(namespace_definition) @namespace
(namespace_use_clause) @use
[(include_expression) (include_once_expression) (require_expression) (require_once_expression)] @include
[(class_declaration) (interface_declaration) (trait_declaration) (enum_declaration) (anonymous_class)] @class
[(function_definition) (method_declaration)] @function
[(anonymous_function) (arrow_function)] @lambda
(property_declaration) @property
(assignment_expression) @assignment
(foreach_statement) @loop
(catch_clause) @catch
(return_statement) @return
[(function_call_expression) (member_call_expression) (nullsafe_member_call_expression) (scoped_call_expression)] @call
(object_creation_expression) @new
(array_creation_expression . (array_element_initializer) . (array_element_initializer . (string) .) .) @callable
