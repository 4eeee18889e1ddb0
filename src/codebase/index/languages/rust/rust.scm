(use_declaration) @use
(extern_crate_declaration alias: (_)) @crate
(mod_item) @module
[(struct_item) (enum_item) (union_item) (trait_item)] @type
(type_item) @alias
(impl_item) @impl
[(function_item) (function_signature_item)] @function
(macro_definition) @macro
[(const_item) (static_item)] @constant
(closure_expression) @closure
[(block) (if_expression) (while_expression)] @block
[(let_declaration) (let_condition)] @let
(for_expression) @loop
(match_arm) @arm
(call_expression) @call
(struct_expression) @literal
(macro_invocation) @invocation
(field_initializer value: [(identifier) (scoped_identifier)] @reference)
