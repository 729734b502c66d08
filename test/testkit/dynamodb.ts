import { createServer } from 'node:http';
import { connect } from 'node:net';
import { CreateTableCommand, DynamoDBClient, GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { listenOnLoopback } from './network.js';

const region = 'us-east-1';
const credentials = { accessKeyId: 'dummy', secretAccessKey: 'dummy' };
const Key = { Id: { S: 'COMPUTE_FLEET' } };

/** Environment that keeps an AWS client on `endpoint`, away from real credentials and metadata services. */
function awsEnv(endpoint) {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_DYNAMODB: endpoint,
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'false',
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_PROFILE: '',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  };
}

/** Starts dynalite on loopback, and points this process's environment at it until `close`. */
export async function startDynamoDb() {
  const server = dynalite({ createTableMs: 0 });
  const endpoint = await listenOnLoopback(server);
  const env = awsEnv(endpoint);
  const before = Object.keys(env).map((name) => [name, process.env[name]]);
  Object.assign(process.env, env);
  const client = new DynamoDBClient({ region, endpoint, credentials });
  let tables = 0;

  async function createTable() {
    const table = `fleet-${++tables}`;
    await client.send(
      new CreateTableCommand({
        TableName: table,
        AttributeDefinitions: [{ AttributeName: 'Id', AttributeType: 'S' }],
        KeySchema: [{ AttributeName: 'Id', KeyType: 'HASH' }],
        BillingMode: 'PAY_PER_REQUEST',
      }),
    );
    const putItem = (fields) => client.send(new PutItemCommand({ TableName: table, Item: { ...Key, ...fields } }));
    const getItem = async () => (await client.send(new GetItemCommand({ TableName: table, Key }))).Item;
    // A new table refuses calls until it has become active.
    for (let attempt = 0; ; attempt++) {
      try {
        await getItem();
        break;
      } catch (error) {
        if (attempt === 100) throw error;
      }
    }
    return {
      table,
      /** For DynamoFleetStore. */
      options: { table, region, endpoint, credentials },
      putItem,
      getItem,
      putStatus: (status, time = '2021-12-21 18:12:07 UTC') =>
        putItem({ Data: { M: { status: { S: status }, lastStatusUpdatedTime: { S: time } } } }),
      status: async () => (await getItem())?.Data.M.status.S,
    };
  }

  async function close() {
    client.destroy();
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
    for (const [name, value] of before) {
      if (value === undefined) Reflect.deleteProperty(process.env, name);
      else process.env[name] = value;
    }
  }

  return { endpoint, region, env, createTable, close };
}

/** A CONNECT proxy on loopback. Whatever is asked for, its tunnels lead to the loopback `endpoint`. */
export async function startProxy(endpoint) {
  const tunnels = [];
  const sockets = new Set();
  const server = createServer().on('connect', (request, socket) => {
    tunnels.push({ target: request.url, authorization: request.headers['proxy-authorization'] });
    const upstream = connect(Number(new URL(endpoint).port), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    for (const end of [socket, upstream]) sockets.add(end.on('error', () => end.destroy()));
  });
  const url = await listenOnLoopback(server);
  function close() {
    for (const socket of sockets) socket.destroy();
    server.close();
  }
  return { url, tunnels, close };
}
