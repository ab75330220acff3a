"""usage: python -m mothership.jobs.trust PRIVATE BUNDLE

Writes the public root certificates and a private CA into one file, for SSL_CERT_FILE. That variable
replaces the default roots, so the private CA alone would break every public connection.
"""

import re
import ssl
import sys
from pathlib import Path

import httpx

from mothership import programs
from mothership.errors import SetupError

CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)


def bundle(private: str) -> str:
    context = httpx.create_ssl_context(trust_env=False)
    public = map(ssl.DER_cert_to_PEM_cert, context.get_ca_certs(binary_form=True))
    certificates = "".join(f"{each}\n" for each in CERTIFICATE.findall(private))
    try:
        context.load_verify_locations(cadata=certificates)
    except (ssl.SSLError, ValueError, TypeError):
        raise SetupError("privateCa must hold one or more certificates in PEM form.") from None
    return "".join(public) + certificates


def main() -> None:
    match sys.argv[1:]:
        case [private, target]:
            Path(target).write_text(bundle(Path(private).read_text(errors="replace")))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    programs.run(main)
