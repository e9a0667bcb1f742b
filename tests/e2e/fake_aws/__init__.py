"""An AWS on loopback: moto, behind a proxy that checks each request and adds what moto lacks. See README.md."""

import os

# moto reads these as it is imported.
for _name in [name for name in os.environ if name.startswith("MOTO_")]:
    del os.environ[_name]
os.environ.update(MOTO_EC2_LOAD_DEFAULT_AMIS="false", MOTO_IAM_LOAD_MANAGED_POLICIES="false")
