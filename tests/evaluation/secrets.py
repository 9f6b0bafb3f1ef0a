"""What a built record holds that no language model may be sent."""


def contact_details(record):
    return [text for who in (record.store_contact, record.prepared_by) for text in (who.name, who.phone, who.email)]


def costs_and_margins(record):
    return [text for item in record.items for text in (item.cost, item.margin)]
