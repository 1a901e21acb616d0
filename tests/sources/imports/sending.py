"""Importing a file as a client does."""


def send(service, kind, content, **params):
    data = content.encode() if isinstance(content, str) else content
    return service.post(f"/imports/{kind}", params=params, files={"file": ("upload", data)})


def imported(service, kind, content, **params):
    return service.finish(send(service, kind, content, **params))["result"]


def failure(service, kind, content, **params):
    return service.finish(send(service, kind, content, **params), "failed")["error"]


def counts(result):
    return result["imported"], result["skipped"], result["rejected"]
