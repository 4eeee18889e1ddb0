[(contract_declaration) (interface_declaration) (library_declaration)] @contract
[(struct_declaration) (enum_declaration) (user_defined_type_definition)] @type
[(function_definition) (modifier_definition) (constructor_definition) (fallback_receive_definition)] @function
[(state_variable_declaration) (constant_variable_declaration)] @state
[(event_definition) (error_declaration)] @signal
(block_statement) @block
(variable_declaration_statement) @local
(struct_member) @member
[(try_statement) (catch_clause)] @attempt
(call_expression) @call
(yul_function_call) @assembly
[(assignment_expression) (augmented_assignment_expression) (update_expression) (unary_expression)] @write
(using_directive) @using
(import_directive) @import
