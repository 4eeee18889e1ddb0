(using_directive) @using
(global_statement) @script
[(namespace_declaration) (file_scoped_namespace_declaration)] @namespace
[(class_declaration) (struct_declaration) (interface_declaration) (record_declaration) (enum_declaration)] @class
[
  (method_declaration) (constructor_declaration) (destructor_declaration) (operator_declaration)
  (conversion_operator_declaration) (local_function_statement)
] @method
[(property_declaration) (indexer_declaration)] @property
[(lambda_expression) (anonymous_method_expression)] @lambda
[(block) (switch_expression_arm) (switch_section)] @block
(variable_declaration) @variables
(foreach_statement) @loop
[(declaration_pattern) (declaration_expression) (catch_declaration) (recursive_pattern)] @pattern
(invocation_expression) @call
[(object_creation_expression) (implicit_object_creation_expression)] @new
(constructor_initializer) @initializer
(assignment_expression right: [(identifier) (member_access_expression)] @reference)
