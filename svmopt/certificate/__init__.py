"""The checker. It trusts no solver, and shares no numerical code with any."""

from svmopt.certificate.checking import Checked, certify, check

__all__ = ["Checked", "certify", "check"]
