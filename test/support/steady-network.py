#!/usr/bin/env python3
# Runs $BERTH_WRAPPED with a seccomp filter that refuses routing sockets, by which Chromium watches the host's addresses.
# It then takes the network for unchanging. Chromium has no switch for this, and Node cannot call prctl.
import ctypes, errno, os, platform, socket, struct, sys

SOCKET_CALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine())
LOAD, IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, FAIL = 0x7FFF0000, 0x00050000
CALL_NUMBER, FAMILY, PROTOCOL = 0, 16, 32
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2

if SOCKET_CALL:
    # Each step is an operation, how many steps to skip if true and if false, and a value.
    steps = [
        (LOAD, 0, 0, CALL_NUMBER),
        (IF_EQUAL, 0, 5, SOCKET_CALL),
        (LOAD, 0, 0, FAMILY),
        (IF_EQUAL, 0, 3, socket.AF_NETLINK),
        (LOAD, 0, 0, PROTOCOL),
        (IF_EQUAL, 0, 1, socket.NETLINK_ROUTE),
        (RETURN, 0, 0, FAIL | errno.EAFNOSUPPORT),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0):
        print("The seccomp filter was refused, so Chromium may drop requests.", file=sys.stderr)

program = os.environ["BERTH_WRAPPED"]
os.execvp(program, [program, *sys.argv[1:]])
