import json

from pricedesk.cli import reports


def report_json(report):
    return json.loads(json.dumps(reports.report_json(report), default=list))
