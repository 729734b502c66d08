# yaml-language-server: $schema=../../schemas/job.schema.json
# A tiny database on a persistent volume. PUT /KEY stores a value and GET /KEY reads it back, also after a crash, an
# update, or a stop and a start. "paceline endpoints database" shows its address, and "paceline volumes" its volume.
name: database
# Only reserved disk can hold a volume, so the job needs one of the scheduler's roles. "paceline dev" has this one.
role: stateful
resources: { cpus: 0.1, mem: 64 }
persistentVolumes:
  - { name: data, path: data, size: 64MiB }
ports:
  - { name: http, env: PORT }
launchEnv: { HOST: hostname }
command:
  - node
  - -e
  - |
    const { createHash } = require('node:crypto');
    fs.appendFileSync('data/starts', `${new Date().toISOString()}\n`);
    console.log(`Process ${process.pid} found these starts in its volume:\n${fs.readFileSync('data/starts')}`);
    const serve = async (request, response) => {
      const file = `data/${createHash('sha256').update(request.url).digest('hex')}`;
      if (request.method === 'PUT') {
        const value = Buffer.concat(await request.toArray());
        // A crash in the middle of a write must leave the old value whole.
        fs.writeFileSync('data/new', value, { flush: true });
        fs.renameSync('data/new', file);
      }
      if (fs.existsSync(file)) response.end(fs.readFileSync(file));
      else response.writeHead(404).end();
    };
    http.createServer((...call) => serve(...call).catch(console.error)).listen(process.env.PORT, process.env.HOST);
readiness:
  # A `tcp` check would call 127.0.0.1, and this server listens only on its agent's address.
  command: node -e "net.connect($PORT, '$HOST', () => process.exit(0))"
  delay: 500ms
  interval: 2s
update: { minReady: 1s }
