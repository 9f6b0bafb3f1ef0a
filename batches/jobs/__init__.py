"""Asking for work."""

from .queue import Claim, ClaimLost, hand_turn_to_check, lock, request, request_first, seconds_behind, waiting, wake

__all__ = [
    "Claim",
    "ClaimLost",
    "hand_turn_to_check",
    "lock",
    "request",
    "request_first",
    "seconds_behind",
    "waiting",
    "wake",
]
