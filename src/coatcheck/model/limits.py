"""The limits that users are told about."""

KIB = 1024
MIB = 1024 * KIB

MAX_BODY_BYTES = 64 * MIB
MAX_JSON_DEPTH = 200
