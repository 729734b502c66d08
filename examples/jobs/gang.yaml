# yaml-language-server: $schema=../../schemas/job.schema.json
# A gang: all members start together, and each greets every other at the address that it was told.
name: gang
kind: batch
gang: true
instances: 3
resources: { cpus: 0.25, mem: 64 }
ports: [{ name: talk, env: PORT }]
launchEnv: { RANK: instance, SIZE: gangSize, ATTEMPT: gangAttempt, PEERS: 'peers:talk' }
retries: 2
timeLimit: 2m
command:
  - node
  - -e
  - |
    const { RANK, SIZE, ATTEMPT, PEERS, PORT } = process.env;
    const heard = new Set();
    const server = require('node:http').createServer((request, response) => {
      heard.add(request.url);
      response.setHeader('connection', 'close').end(RANK);
      if (heard.size === Number(SIZE)) server.close();
    });
    server.listen(PORT);
    // A peer may not be listening yet.
    const greet = (peer) =>
      fetch(`http://${peer}/${RANK}`).then(
        (response) => response.text(),
        () => new Promise((resolve) => setTimeout(resolve, 200)).then(() => greet(peer)),
      );
    Promise.all(PEERS.split(',').map(greet)).then((ranks) =>
      console.log(`Member ${RANK} of attempt ${ATTEMPT} has talked to members ${ranks.join(', ')}`),
    );
