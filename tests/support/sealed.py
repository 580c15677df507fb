"""`python sealed.py REPORT COMMAND...`, in a new network namespace, which has no way out.

Every address is routed to loopback, where a packet for another host can be seen and goes no
further. REPORT gets the destinations of all such packets, and of all name lookups.
"""

import ipaddress
import json
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

OWN = "192.0.2.10"
ETHERNET_HEADER, ALL_PROTOCOLS, DNS = 14, 3, 53


def watch(tap, seen):
    while True:
        packet = tap.recv(256)[ETHERNET_HEADER:]
        is_v4 = packet[0] >> 4 == 4
        address = ipaddress.ip_address(packet[16:20] if is_v4 else packet[24:40])
        start = 4 * (packet[0] & 15) if is_v4 else 40
        port = int.from_bytes(packet[start + 2 : start + 4])
        address = getattr(address, "ipv4_mapped", None) or address
        if port == DNS:
            question = packet[start + 21 :].split(b"\0")[0]
            seen.add("lookup of " + re.sub(rb"[\x01-\x2c]", b".", question).decode("latin-1"))
        elif not (address.is_loopback or str(address) == OWN):
            seen.add(f"{address}:{port}")


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] not in (
        [],
        ["erspan0"],
    ):
        sys.exit("This is not an empty network namespace.")
    for setting in ("link set lo up", f"address add {OWN}/32 dev lo", "route add default dev lo"):
        subprocess.run(["ip", *setting.split()], check=True)
    subprocess.run(["ip", "-6", "route", "add", "default", "dev", "lo"], check=False)
    seen = set()
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ALL_PROTOCOLS))
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**24)
    threading.Thread(target=watch, args=(tap, seen), daemon=True).start()
    code = subprocess.call(sys.argv[2:])
    threading.Event().wait(0.5)
    Path(sys.argv[1]).write_text(json.dumps(sorted(seen)))
    sys.exit(code)
