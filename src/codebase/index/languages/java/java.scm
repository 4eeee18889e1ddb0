(import_declaration) @import
[
  (class_declaration) (interface_declaration) (enum_declaration) (record_declaration) (annotation_type_declaration)
] @class
(object_creation_expression (class_body) @anonymous)
(enum_constant (class_body) @anonymous)
(enum_constant) @constant
[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @method
(lambda_expression) @lambda
[(block) (for_statement) (switch_rule)] @block
[(field_declaration) (constant_declaration) (local_variable_declaration)] @variables
(enhanced_for_statement) @loop
(resource name: (_)) @resource
[(catch_formal_parameter) (type_pattern) (record_pattern_component) (instanceof_expression name: (_))] @pattern
[(method_invocation) (object_creation_expression) (explicit_constructor_invocation)] @call
(method_reference) @handle
