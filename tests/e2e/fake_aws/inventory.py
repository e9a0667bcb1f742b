"""All that an account holds in a region, beyond what AWS gives every account. Read from moto, with no lag."""

from . import emulator, filters


def inventory(aws):
    """For each kind that has any, the tags of each object by its id."""
    ec2, efs, iam, s3 = emulator.ec2(aws), emulator.efs(aws), emulator.iam(aws), emulator.s3(aws)
    in_ec2 = {
        "instances": [each.id for each in ec2.all_instances() if each.state != "terminated"],
        "volumes": ec2.volumes,
        "interfaces": ec2.enis,
        "addresses": [each.allocation_id for each in ec2.addresses],
        "key pairs": [each.id for each in ec2.key_pairs.values()],
        "security groups": [each.id for each in ec2.describe_security_groups() if each.name != "default"],
        "vpcs": [each.id for each in ec2.vpcs.values() if not each.is_default],
        "subnets": [each.id for each in ec2.describe_subnets() if not each.default_for_az],
        "gateways": ec2.internet_gateways,
        "nat gateways": [each.id for each in ec2.nat_gateways.values() if each.state != "deleted"],
        "route tables": [each.id for each in ec2.route_tables.values() if not each.main_association_id],
        "launch templates": ec2.launch_templates,
        "placement groups": [
            each["GroupId"] for each in aws.records.get(("placement groups", aws.account, aws.region), {}).values()
        ],
    }
    found = {kind: {name: dict(ec2.tags.get(name, {})) for name in names} for kind, names in in_ec2.items()}
    found["file systems"] = {
        name: efs.tagging_service.get_tag_dict_for_resource(name) for name in efs.file_systems_by_id
    }
    found["mount targets"] = {name: {} for name in efs.mount_targets_by_id}
    found["roles"] = {each.name: filters.tag_dict(each.tags) for each in iam.roles.values()}
    found["instance profiles"] = {name: {} for name in iam.instance_profiles}
    found["policies"] = {name: {} for name in iam.managed_policies if f":{aws.account}:" in name}
    found["buckets"] = {name: filters.tag_dict(s3.get_bucket_tagging(name)["Tags"]) for name in s3.buckets}
    return {kind: objects for kind, objects in found.items() if objects}
