# yaml-language-server: $schema=../schemas/config.schema.json
# A starting point for /etc/paceline/paceline.yaml. docs/configuration.md has every setting.
master: zk://zk1.example.com:2181,zk2.example.com:2181,zk3.example.com:2181/mesos
# Tasks run as this user, who must exist on the agents.
user: nobody
dataDir: /var/lib/paceline

listen: 0.0.0.0:8470
# A path is relative to this file.
tokensFile: tokens
tlsCert: cert.pem
tlsKey: key.pem
