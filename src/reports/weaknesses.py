"""Short names for the common entries of MITRE's CWE list."""

import re

_NAMES = {
    20: "Unchecked input",
    22: "Path traversal",
    77: "Command injection",
    78: "Shell command injection",
    79: "Cross-site scripting",
    89: "SQL injection",
    90: "LDAP injection",
    94: "Code injection",
    95: "Evaluation of untrusted code",
    117: "Log injection",
    120: "Buffer overflow",
    125: "Out-of-bounds read",
    134: "Untrusted format string",
    190: "Integer overflow",
    200: "Exposure of sensitive data",
    209: "Error message that leaks data",
    252: "Unchecked return value",
    284: "Broken access control",
    285: "Broken authorization",
    287: "Broken authentication",
    294: "Replay attack",
    295: "Unchecked certificate",
    306: "Missing authentication",
    312: "Secret stored in clear",
    319: "Secret sent in clear",
    327: "Weak cryptography",
    328: "Weak hash",
    330: "Predictable random value",
    338: "Weak random generator",
    347: "Unchecked signature",
    352: "Cross-site request forgery",
    362: "Race condition",
    367: "Race between check and use",
    400: "Resource exhaustion",
    416: "Use after free",
    434: "Unrestricted upload",
    476: "Null dereference",
    489: "Debug mode left on",
    502: "Unsafe deserialization",
    532: "Secret in a log",
    601: "Open redirect",
    611: "XML external entities",
    614: "Insecure cookie",
    639: "Access to another user's object",
    643: "XPath injection",
    682: "Wrong calculation",
    787: "Out-of-bounds write",
    798: "Hard-coded credentials",
    829: "Inclusion of untrusted code",
    840: "Business logic flaw",
    841: "Steps taken out of order",
    862: "Missing authorization",
    863: "Wrong authorization",
    915: "Mass assignment",
    916: "Weak password hash",
    918: "Server-side request forgery",
    942: "Permissive cross-origin policy",
    943: "Query injection",
    1321: "Prototype pollution",
    1333: "Slow regular expression",
    1336: "Template injection",
}


def cwe_number(cwe: str | None) -> int:
    """0 if there is none."""
    digits = re.search(r"[0-9]{1,6}", cwe or "")
    return int(digits[0]) if digits else 0


def weakness(cwe: str | None) -> str:
    number = cwe_number(cwe)
    return _NAMES.get(number, f"Security flaw of type CWE-{number}" if number else "Security flaw")
