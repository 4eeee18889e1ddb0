[(jsx_opening_element) (jsx_self_closing_element)] @element
(jsx_attribute (jsx_expression [(identifier) (member_expression)] @reference))
