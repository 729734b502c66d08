// Holds the OpenAPI document and the manual's tables to the routes, the errors and the commands.
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { PROBLEMS, ROUTES } from '@paceline/api';
import * as shapes from '@paceline/api/shapes';
import { expectGenerated, expectTables } from '@paceline/testkit/generated';
import { createProgram } from '../../src/cli/program.js';
import { openGate } from '../../src/server/api/gate.js';
import { buildApi } from '../../src/server/api/server.js';

const code = (text) => `\`${text}\``;

it('writes the OpenAPI document, which refers to just the schemas that it has', async () => {
  const policy = { gate: openGate, hostnames: new Set(['localhost']), requestsPerSecond: 1 };
  const api = await buildApi({
    log: pino(),
    engine: { status: { role: 'leader' } },
    roster: { ownUrl: 'http://localhost', peerUrls: [] },
    handover: {},
    policy: () => policy,
  });
  const { body } = await api.inject('/v1/openapi.json');
  await expectGenerated('schemas/openapi.json', body);
  const referred = Array.from(body.matchAll(/#\/components\/schemas\/(\w+)/g), ([, name]) => name);
  expect(new Set(referred)).toEqual(new Set(Object.keys(JSON.parse(body).components.schemas)));
});

it('lists the routes and the errors', () => {
  const routes = Object.values(ROUTES).map(({ method, path, needs, request, summary }) => {
    const query = Object.keys(request?.(shapes).query?.shape ?? {});
    const route = code(`${method} ${path.replace(/:(\w+)/g, '{$1}')}`);
    return [route, needs === 'probe' ? 'none' : needs, summary, query.map(code).join(', ')];
  });
  const errors = Object.entries(PROBLEMS).map(([name, [status, meaning]]) => [String(status), code(name), meaning]);
  return expectTables('docs/api.md', {
    routes: [['Route', 'Token', 'What it does', 'Query'], ...routes],
    errors: [['Status', 'Code', 'Meaning'], ...errors],
  });
});

it('lists the commands', () => {
  const rowsOf = (command, words = []) => {
    const name = [...words, command.name()];
    const innerRows = command.commands.flatMap((inner) => rowsOf(inner, name));
    if (innerRows.length > 0 && command.registeredArguments.length === 0) return innerRows;
    const args = command.registeredArguments.map((argument) => {
      const word = argument.name().toUpperCase() + (argument.variadic ? '...' : '');
      return argument.required ? word : `[${word}]`;
    });
    const does = command.summary() || command.description();
    return [[code([...name, ...args].join(' ')), `${does[0].toUpperCase()}${does.slice(1)}.`], ...innerRows];
  };
  const program = createProgram();
  const listed = program.createHelp().visibleCommands(program);
  const commands = program.commands.filter((command) => listed.includes(command)).flatMap((command) => rowsOf(command));
  return expectTables('docs/cli.md', { commands: [['Command', 'Use it to'], ...commands] });
});
