"""Networks: what is in use cannot be deleted, and an Elastic IP leads to its instance."""

from . import emulator
from .messages import AwsError, handles


def _refuse_if(users, name):
    if any(users):
        raise AwsError("DependencyViolation", f"resource {name} has a dependent object")


def _interfaces(request):
    return emulator.ec2(request).enis.values()


@handles("ec2:DeleteSecurityGroup")
def delete_group(request, proceed):
    name = request.params.get("GroupId")
    _refuse_if((group.id == name for interface in _interfaces(request) for group in interface.group_set), name)
    others = [group for group in emulator.ec2(request).describe_security_groups() if group.id != name]
    rules = [rule for group in others for rule in [*group.ingress_rules, *group.egress_rules]]
    _refuse_if(((rule.source_group or {}).get("GroupId") == name for rule in rules), name)
    return proceed()


@handles("ec2:DescribeAvailabilityZones")
def describe_zones(request, proceed):
    for zone in emulator.ec2(request).describe_availability_zones():
        zone.state = "constrained" if zone.name in request.aws.constrained_zones else "available"
    return proceed()


@handles("ec2:CreateSubnet")
def create_subnet(request, proceed):
    if (zone := request.params.get("AvailabilityZone")) in request.aws.constrained_zones:
        raise AwsError("InvalidParameterValue", f"Value ({zone}) for parameter availabilityZone is invalid.")
    return proceed()


@handles("ec2:DeleteSubnet")
def delete_subnet(request, proceed):
    name = request.params["SubnetId"]
    _refuse_if((interface.subnet.id == name for interface in _interfaces(request)), name)
    result = proceed()
    for table in emulator.ec2(request).route_tables.values():
        table._associations = {key: subnet for key, subnet in table._associations.items() if subnet != name}
    return result


@handles("ec2:DetachInternetGateway")
def detach_gateway(request, proceed):
    name = request.params["VpcId"]
    _refuse_if((interface.public_ip and interface.subnet.vpc_id == name for interface in _interfaces(request)), name)
    return proceed()


@handles("ec2:DeleteVpc")
def delete_vpc(request, proceed):
    name, ec2 = request.params["VpcId"], emulator.ec2(request)
    groups = [group for group in ec2.describe_security_groups() if group.vpc_id == name]
    _refuse_if((group.name != "default" for group in groups), name)
    _refuse_if((subnet.vpc_id == name for subnet in ec2.describe_subnets()), name)
    _refuse_if((gateway.vpc and gateway.vpc.id == name for gateway in ec2.internet_gateways.values()), name)
    return proceed()


@handles("ec2:AllocateAddress")
def allocate_address(request, proceed):
    result = proceed()
    request.aws.machines.reserve(result["PublicIp"])
    return result


@handles("ec2:AssociateAddress")
def associate_address(request, proceed):
    ec2, params = emulator.ec2(request), request.params
    if "InstanceId" in params:
        instance = ec2.get_instance(params["InstanceId"])
        if len(instance.nics) > 1:
            raise AwsError("InvalidInstanceID", "There are multiple interfaces attached. Specify an interface ID.")
    else:
        instance = ec2.get_network_interface(params["NetworkInterfaceId"]).instance
    if instance and instance.state not in ("running", "stopped"):
        raise AwsError("IncorrectInstanceState", f"The {instance.state} instance is not in a valid state.")
    result = proceed()
    if instance:
        address = ec2.address_by_allocation([params["AllocationId"]])[0]
        address.instance = instance
        request.aws.machines.route(address.public_ip, instance)
    return result


@handles("ec2:ReleaseAddress")
def release_address(request, proceed):
    address = emulator.ec2(request).address_by_allocation([request.params["AllocationId"]])[0]
    if address.association_id:
        raise AwsError("InvalidIPAddress.InUse", "The address is in use.")
    if getattr(address, "has_lost_interface", False):
        name = f"release {address.allocation_id}"
        request.aws.delays.hide(request, name, request.aws.lag_seconds)
        if request.aws.delays.hides(request, name):
            raise AwsError("InvalidNetworkInterfaceID.NotFound", "The networkInterface ID does not exist")
    return proceed()
