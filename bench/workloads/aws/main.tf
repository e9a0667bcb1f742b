# What Ingot makes of ingot.yaml. AWS_ENDPOINT_URL sends the provider and the state to the stand-in.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
  backend "s3" {
    bucket                  = "bench-state"
    key                     = "tofu/state"
    use_lockfile            = true
    use_path_style          = true
    skip_metadata_api_check = true
  }
}

provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
  default_tags {
    tags = { project = "bench" }
  }
}

locals {
  zones = ["us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d", "us-east-1e", "us-east-1f"]
}

data "aws_ami" "ubuntu" {
  most_recent = true
  owners      = ["099720109477"]
  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd*/ubuntu-*-22.04-amd64-server-*"]
  }
}

resource "aws_vpc" "main" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "zone" {
  count             = length(local.zones)
  vpc_id            = aws_vpc.main.id
  availability_zone = local.zones[count.index]
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 4, count.index)
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_route" "out" {
  route_table_id         = aws_vpc.main.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}

resource "aws_security_group" "peers" {
  vpc_id = aws_vpc.main.id
  ingress {
    protocol  = "-1"
    from_port = 0
    to_port   = 0
    self      = true
  }
}

resource "aws_security_group" "ssh" {
  vpc_id = aws_vpc.main.id
  ingress {
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = ["203.0.113.0/24"]
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_key_pair" "own" {
  key_name   = "bench"
  public_key = file("key.pub")
}

resource "aws_iam_role" "node" {
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "node" {
  role = aws_iam_role.node.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:StopInstances", Resource = "*" }]
  })
}

resource "aws_iam_instance_profile" "node" {
  role = aws_iam_role.node.name
}

resource "aws_efs_file_system" "data" {
  encrypted = true
  lifecycle_policy {
    transition_to_ia = "AFTER_30_DAYS"
  }
}

resource "aws_security_group" "nfs" {
  vpc_id = aws_vpc.main.id
  ingress {
    protocol        = "tcp"
    from_port       = 2049
    to_port         = 2049
    security_groups = [aws_security_group.peers.id]
  }
}

resource "aws_efs_mount_target" "data" {
  count           = length(local.zones)
  file_system_id  = aws_efs_file_system.data.id
  subnet_id       = aws_subnet.zone[count.index].id
  security_groups = [aws_security_group.nfs.id]
}

resource "aws_instance" "gpu" {
  count                       = NODES
  ami                         = data.aws_ami.ubuntu.id
  instance_type               = "g5.xlarge"
  subnet_id                   = aws_subnet.zone[0].id
  vpc_security_group_ids      = [aws_security_group.peers.id, aws_security_group.ssh.id]
  associate_public_ip_address = true
  key_name                    = aws_key_pair.own.key_name
  iam_instance_profile        = aws_iam_instance_profile.node.name
  tags                        = { Name = "gpu-${count.index}" }
  root_block_device {
    volume_size = 200
    volume_type = "gp3"
    encrypted   = true
  }
  metadata_options {
    http_tokens = "required"
  }
}
