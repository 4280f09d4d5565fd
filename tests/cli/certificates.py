"""An authority and its certificates, made by the openssl command."""
import ssl
import subprocess

from daemons import find_program

CONFIG = """
[req]
distinguished_name = any
[any]
commonName = supplied
[authority]
basicConstraints = critical, CA:true
keyUsage = keyCertSign
[ca]
default_ca = signing
[signing]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
default_days = 2
copy_extensions = copy
policy = any
"""
OUR_NAMES = "subjectAltName=IP:127.0.0.1,DNS:*.site.test,DNS:fixed.test"


class Certificates:
    """All but the authority share one key."""

    def __init__(self, folder):
        self.folder, self.key = folder, folder / "key"
        self.authority = self.path("authority")
        (folder / "config").write_text(CONFIG)
        (folder / "index").touch()
        for key in ("key", "authority-key"):
            self._openssl(f"ecparam -name prime256v1 -genkey -noout -out {key}")
        self._openssl("req -config config -x509 -key authority-key -subj /CN=authority "
                      "-extensions authority -out authority.pem")
        self._openssl("req -config config -x509 -key key -subj /CN=self "
                      f"-addext {OUR_NAMES} -out self-signed.pem")
        self._issue("good", OUR_NAMES)
        self._issue("client", "extendedKeyUsage=clientAuth")
        self._issue("wrong-name", "subjectAltName=DNS:other.test")
        self._issue("expired", OUR_NAMES, "-startdate 200101000000Z -enddate 200102000000Z")

    def path(self, name):
        return self.folder / f"{name}.pem"

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.path("good"), self.key)
        return context

    def _issue(self, name, extension, dates=""):
        self._openssl(f"req -config config -new -key key -subj /CN={name} -addext {extension} "
                      "-out request")
        self._openssl("ca -config config -batch -notext -cert authority.pem -keyfile authority-key "
                      f"-in request -out {name}.pem {dates}")

    def _openssl(self, words):
        run = subprocess.run([find_program("openssl", "openssl"), *words.split()], cwd=self.folder,
                             capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
