"""A server and its executor, with short ways to set up what a page should show."""

import html
import http.client
import re
import uuid
from contextlib import closing
from datetime import timedelta
from urllib.parse import urlencode

from tests.support import eventually
from tocsin.v1.access_pb2 import CreateTokenRequest, SetGrantRequest
from tocsin.v1.behavior_pb2 import RegisterBehaviorRequest
from tocsin.v1.execution_pb2 import ListExecutionsRequest, WaitExecutionRequest
from tocsin.v1.schedule_pb2 import (
    CreateScheduleRequest,
    GetScheduleRequest,
    TriggerScheduleRequest,
    UpdateScheduleRequest,
)

ADMIN_TOKEN = "the-admin-token-of-these-tests"
DAY = timedelta(days=1)


class Site:
    def __init__(self, server, executor):
        self.server = server
        self.executor = executor
        self.register("job")

    @property
    def api(self):
        return self.server.api

    def url(self, path="/", **query):
        return f"{self.server.http_url}{path}{'?' if query else ''}{urlencode(query)}"

    def register(self, behavior_id, address=None, **fields):
        executor = {"address": address or self.executor.address}
        behavior = {"behavior_id": behavior_id, "grpc": executor, **fields}
        self.api.behaviors.RegisterBehavior(RegisterBehaviorRequest(behavior=behavior))

    def create(self, schedule_id, **fields):
        timing = {} if fields.keys() & {"cron", "every", "at", "after"} else {"every": DAY}
        schedule = {"schedule_id": schedule_id, "behavior_id": "job", **timing, **fields}
        return self.api.schedules.CreateSchedule(CreateScheduleRequest(schedule=schedule)).schedule

    def get(self, schedule_id):
        return self.api.schedules.GetSchedule(GetScheduleRequest(schedule_id=schedule_id)).schedule

    def update(self, schedule_id, **fields):
        schedule = {"schedule_id": schedule_id, **fields}
        self.api.schedules.UpdateSchedule(UpdateScheduleRequest(schedule=schedule))

    def trigger(self, schedule_id, **fields):
        request = TriggerScheduleRequest(schedule_id=schedule_id, **fields)
        return self.api.schedules.TriggerSchedule(request).execution

    def run(self, schedule_id, **fields):
        """Triggers it, and returns the execution once it has ended."""
        request = WaitExecutionRequest(
            execution_id=self.trigger(schedule_id, **fields).execution_id
        )
        return self.api.executions.WaitExecution(request).execution

    def wait_for(self, schedule_id, state):
        """Its latest execution in that state, once there is one."""
        request = ListExecutionsRequest(
            schedule_id=schedule_id, states=[f"EXECUTION_STATE_{state}"]
        )
        return eventually(lambda: self.api.executions.ListExecutions(request).executions[:1])[0]

    def token(self, level, *schedule_ids):
        """Of a new principal with that level on those schedules."""
        principal = f"user-{uuid.uuid4().hex[:6]}"
        for schedule_id in schedule_ids:
            grant = {"principal": principal, "schedule_id": schedule_id}
            self.api.access.SetGrant(
                SetGrantRequest(grant={**grant, "level": f"ACCESS_LEVEL_{level}"})
            )
        return self.api.access.CreateToken(CreateTokenRequest(principal=principal))

    def connect(self):
        return closing(http.client.HTTPConnection(self.server.http_address, timeout=60))

    def request(self, path, form=None, **headers):
        """One plain HTTP request: a POST if there is a `form`. The response gains `text`."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with self.connect() as connection:
            if form is None:
                connection.request("GET", path, headers=headers)
            else:
                headers["Content-Type"] = "application/x-www-form-urlencoded"
                connection.request("POST", path, urlencode(form), headers)
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def read(self, path, **query):
        """The text of a page's <main> and <footer>, as one line."""
        page = self.request(f"{path}?{urlencode(query)}" if query else path).text
        text = re.sub("<[^>]*>", "", page[page.index("<main") :])
        return " ".join(html.unescape(text).split())

    def follow(self, path, **form):
        """Submits a form, and reads the page that it leads to."""
        return self.read(self.submit(path, form).getheader("Location"))

    def submit(self, path, form, **headers):
        """A POST as the dashboard's own page would send it."""
        return self.request(path, form, Sec_Fetch_Site="same-origin", **headers)
