import json

from pricedesk.cli.reports import json_text


def report_json(report):
    return json.loads("".join(json_text(report)))
