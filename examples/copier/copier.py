#!/usr/bin/python3
"""A small controller: it keeps a copy in the namespace `copies` of each ConfigMap in `default`
that has the label `copy=yes`, and of no other.

With --bug it removes a copy only when a DELETED event says so. That passes every test in which
the watch stays whole. But a watch that falls too far behind ends with 410, and what was deleted
meanwhile is merely absent from the next list.
"""

import argparse
import logging
import time
from http import HTTPStatus

from kubernetes import client, config, watch  # type: ignore[import]
from urllib3.exceptions import HTTPError

SOURCE, TARGET, SELECTOR = "default", "copies", "copy=yes"
WATCH_SECONDS, RETRY_SECONDS = 600, 0.5


def write_copy(api: client.CoreV1Api, original: client.V1ConfigMap) -> None:
    name = original.metadata.name
    copy = {"metadata": {"name": name}, "data": original.data, "binaryData": original.binary_data}
    try:
        api.replace_namespaced_config_map(name, TARGET, copy)
    except client.ApiException as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        api.create_namespaced_config_map(TARGET, copy)
    logging.info("copied %s", name)


def remove_copy(api: client.CoreV1Api, name: str) -> None:
    try:
        api.delete_namespaced_config_map(name, TARGET)
    except client.ApiException as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
    logging.info("removed %s", name)


def catch_up(api: client.CoreV1Api, bug: bool) -> str:
    """Makes the copies match a fresh list, and returns the resourceVersion to watch from."""
    originals = api.list_namespaced_config_map(SOURCE, label_selector=SELECTOR)
    if not bug:
        wanted = {original.metadata.name for original in originals.items}
        for copy in api.list_namespaced_config_map(TARGET).items:
            if copy.metadata.name not in wanted:
                remove_copy(api, copy.metadata.name)
    for original in originals.items:
        write_copy(api, original)
    return str(originals.metadata.resource_version)


def follow(api: client.CoreV1Api, version: str) -> None:
    """With a timeout the client raises 410 at once. Without one it first asks again."""
    events = watch.Watch().stream(
        api.list_namespaced_config_map,
        SOURCE,
        label_selector=SELECTOR,
        resource_version=version,
        timeout_seconds=WATCH_SECONDS,
    )
    for event in events:
        if event["type"] == "DELETED":
            remove_copy(api, event["object"].metadata.name)
        else:
            write_copy(api, event["object"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bug", action="store_true", help="remove copies only on DELETED events")
    bug = parser.parse_args().bug
    logging.basicConfig(level=logging.INFO, format="copier: %(message)s")
    config.load_kube_config()
    connection = client.ApiClient()
    connection.user_agent = "copier"  # what a fault's client= matches
    api = client.CoreV1Api(connection)
    while True:
        try:
            follow(api, catch_up(api, bug))
        except client.ApiException as error:
            logging.info("starting over after %s", error.status)
        except HTTPError as error:
            logging.info("starting over after %s", error)
        time.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    main()
