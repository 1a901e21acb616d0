"""Celery, configured alike for the processes that send and those that listen."""

from functools import cache

from celery import Celery

from segue.core.settings import get_settings

WORK_TASK = "segue.work"
REDIS_OPTIONS = {
    # A lost message costs a second, so Redis need keep no record of unacknowledged ones. Where it does, an
    # acknowledgement that fails leaves kombu's one prefetch slot taken, and the consumer never reads again.
    "ack_emulation": False,
    # A proxy may stop forwarding without closing the connection.
    "socket_timeout": 5,
    "health_check_interval": 5,
    "socket_connect_timeout": 2,
    "max_retries": 0,
}


@cache
def get_celery() -> Celery:
    settings = get_settings()
    celery = Celery("segue")
    celery.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # With late acknowledgement a busy process takes no message that an idle one could answer.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
    )
    if settings.broker_url:
        celery.conf.broker_url = settings.broker_url.get_secret_value()
        celery.conf.broker_transport_options = REDIS_OPTIONS
    else:
        celery.conf.broker_url = "filesystem://localhost"
        celery.conf.broker_transport = "segue.jobs.folder_transport:Transport"
        messages = str(settings.folder("broker"))
        celery.conf.broker_transport_options = {
            "data_folder_in": messages,
            "data_folder_out": messages,
            "polling_interval": 0.02,
        }
    return celery
