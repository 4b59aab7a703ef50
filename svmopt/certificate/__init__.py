"""The checker. It trusts no solver, and shares no numerical code with any."""

from svmopt.certificate.checking import certify, check, check_together
from svmopt.certificate.conclusion import Checked

__all__ = ["Checked", "certify", "check", "check_together"]
