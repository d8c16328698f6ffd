"""A service's settings, database and client for other services, in its API process and in its worker."""

import hashlib
import socket
import threading

from services.common.db.database import Database
from services.common.http.client import ServiceClient
from services.common.settings import Settings


class ServiceContext:
    def __init__(self, service: str, settings: Settings) -> None:
        self.service = service
        self.settings = settings
        self.database = Database(service, settings)
        self.service_client = ServiceClient(settings)
        # The same after a restart, so that a replica takes its own lease straight back.
        self.replica = hashlib.sha256(f"{socket.gethostname()}:{settings.data}".encode()).hexdigest()[:12]
        # Set while this replica holds the service's lease. A job whose step runs for long must watch it.
        self.holds_lease = threading.Event()
        # The latest error of each background task in this process that keeps failing, by the task's name.
        self.failures: dict[str, str] = {}
