"""What people see of an audit: `Report` and `Plan`, in the terminal and as JSON, Markdown, SARIF and HTML."""
