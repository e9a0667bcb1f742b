"""EC2's filters, for the objects and names that moto has none for."""

from fnmatch import fnmatchcase

from .messages import Violation


def _passes(wanted, values):
    return any(fnmatchcase(str(value), pattern.replace("[", "[[]")) for value in values for pattern in wanted)


def narrowed(request, items, fields, tags_of):
    """`fields` gives, for a filter's name, a function from an item to its value."""
    for entry in request.params.get("Filters", []):
        name, wanted = entry["Name"], entry.get("Values", [])
        if name == "tag-key":
            items = [item for item in items if _passes(wanted, tags_of(item))]
        elif name.startswith("tag:"):
            items = [item for item in items if name[4:] in tags_of(item) and _passes(wanted, [tags_of(item)[name[4:]]])]
        elif name in fields:
            items = [item for item in items if _passes(wanted, [fields[name](item)])]
        else:
            raise Violation(f"fake_aws does not know the filter `{name}` yet")
    return items


def tags_asked(request, resource_type):
    specifications = request.params.get("TagSpecifications", [])
    return tag_dict(tag for each in specifications if each["ResourceType"] == resource_type for tag in each["Tags"])


def tag_dict(tags):
    return {tag["Key"]: tag.get("Value", "") for tag in tags}


def tag_list(tags):
    return [{"Key": key, "Value": value} for key, value in tags.items()]
