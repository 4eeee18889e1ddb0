[(class) (module)] @class
(singleton_class) @singleton
[(method) (singleton_method)] @method
[(block) (do_block)] @block
[(assignment) (operator_assignment)] @assignment
[(for) (exception_variable)] @variable
(return) @return
(alias) @alias
(call) @call
(super) @super
(body_statement [(self) (instance_variable) (binary)] @value .)
(lambda parameters: (_)) @block
(identifier) @name
