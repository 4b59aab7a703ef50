"""The checker. It trusts no solver, and shares no numerical code with any."""

from svmopt.certificate.checking import Checked, certify, check, check_together

__all__ = ["Checked", "certify", "check", "check_together"]
