[(abstract_class_declaration) (interface_declaration) (enum_declaration)] @class
[(function_signature) (method_signature) (abstract_method_signature)] @signature
(type_alias_declaration) @alias
(object_type) @object
(internal_module) @namespace
