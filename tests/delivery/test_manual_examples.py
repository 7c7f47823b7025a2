"""The manual's commands for what people already have, with local servers in place of theirs."""

from tests.support.mail import MailServer
from tests.support.manual import block_with, blocks, shell
from tests.support.services import PagerDuty, Slack


def test_each_example_reaches_its_receiver(shared_server, receiver, tmp_path):
    with Slack() as slack, PagerDuty() as pager, MailServer(password="hush") as mailbox:
        names = ("power", "chat", "pager")
        script = "".join(
            block_with("docs/how-to/webhooks.md", f"register {name}") for name in names
        )
        script += block_with("docs/how-to/email.md", "register mail")
        script += f"cat > mail.yaml <<END\n{blocks('docs/how-to/email.md', 'yaml')[0]}END\n"
        script += "tocsin diff mail.yaml"
        script = script.replace("https://vms.example.com", receiver.url)
        script = script.replace("https://events.pagerduty.com", pager.url)
        script = script.replace("smtp://mail.example.com", mailbox.url)
        assert ".com/" not in script
        assert "mail.example" not in script
        secrets = {"VMS_TOKEN": "hush", "SMTP_PASSWORD": "hush", "PAGERDUTY_KEY": pager.ROUTING_KEY}
        secrets["SLACK_URL"] = slack.hook
        shell(script, tmp_path, TOCSIN_SERVER=shared_server.address, **secrets)
    (request,) = receiver.requests
    assert (request.method, request.path) == ("PUT", "/vms/vm-7/power")
    assert slack.messages == ["The freeze starts at 18:00."]
    assert pager.events[0]["payload"]["summary"] == "This is a drill."
    assert mailbox.mail[0].text == "It works.\n"
