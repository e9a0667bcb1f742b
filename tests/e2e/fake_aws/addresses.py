"""moto invents addresses, and the public ones belong to strangers. Each becomes loopback, or a sandbox's address."""

import re

QUAD = rb"(\d+)[.-](\d+)[.-](\d+)[.-](\d+)"
IN_XML = re.compile(rb"(<(?:\w*[iI]pAddress|publicIp|\w*[dD]nsName)>)(?:ec2-|ip-)?" + QUAD + rb"[^<]*")
IN_JSON = re.compile(rb'("IpAddress": ?")' + QUAD)


def harmless(aws, invented):
    return aws.real_addresses.get(invented) or "127." + invented.partition(".")[2]


def rewritten(request, reply):
    def replace(found):
        return found[1] + harmless(request.aws, b".".join(found.groups()[1:]).decode()).encode()

    if pattern := {"ec2": IN_XML, "efs": IN_JSON}.get(request.service):
        reply.body = pattern.sub(replace, reply.body)
    return reply
