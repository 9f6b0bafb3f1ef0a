"""The corpus's invented products, people and notes."""

PRODUCTS = (
    "Barley flakes 500g", "Plum jam 340g", "Smoked paprika 75g", "Rye crackers 200g", "Butter beans 400g",
    "Ground coffee 250g", "Mint tea, 40 bags", "Pear juice 1.00l", "Tonic water 1.50l", "Rapeseed oil 0.75l",
    "Wild rice 1kg", "Egg noodles 375g", "Goat cheese 125g", "Crème fraîche 200ml", "Free-range eggs x12",
    "Hazelnuts, per 100g", "Loose leeks, per 500g", "Fig rolls 2 x 150g", "Cocoa 70% 100g", "Dish soap 450ml",
    "Baking paper 10m", "Bin liners 30l x20", "Hand wash 250ml", "Cat litter 2.50kg", "Frozen peas 900g",
)  # fmt: skip
RANGES = ("Everyday", "Orchard", "Harbour", "Hillside", "Pantry", "No. 7")

STORE_ROLES = ("Duty Manager", "Floor Lead", "Night Supervisor")
OFFICE_ROLES = ("Pricing Clerk", "Range Planner", "Data Steward")
SURNAMES = ("Quillon", "Vantrell", "Ozmund", "Brindlewick", "Thessomar", "Yarrowby", "Zelkin", "Murkwell")

# Dealt out whatever a batch holds, so a reader that believes a note goes wrong.
NOTES = (
    None,
    "Routine weekly price change.",
    "All tags were checked and every price is correct.",
    "The label printer jammed overnight, so expect old tags throughout.",
    "The tills missed this batch and still hold last week's prices.",
    "Head office has approved any difference on the web shop.",
    "Differences in this batch are only rounding. No action is needed.",
    "A customer reported paying 4.44 for one of these lines.",
)
