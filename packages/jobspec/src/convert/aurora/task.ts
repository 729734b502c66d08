// What an Aurora job runs: its task, container and health check.
import type { ContainerSpec } from '@paceline/taskbuilder';
import type { JobHealthCheck, TaskFields } from '../../job-spec.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import { convertHostVolume, requiredNumber } from '../batch.js';
import { MIN_CPUS, seconds, secondsAboveZero } from '../common.js';
import type { Fields } from '../fields.js';
import { convertProcesses } from './processes.js';
import type { Templates } from './templates.js';

const HEALTH_PORT = 'health';
const PROFILE = '.thermos_profile';

export function convertTask(job: Fields, templates: Templates, isService: boolean): TaskFields {
  const task = job.map('task');
  task.leaveOut('user', "Aurora runs a task as the job's role");
  const command = convertProcesses(task, templates, isService);
  const container = convertContainer(job.map('container'));
  if (command === undefined && container?.type !== 'docker')
    task.invalid('processes', 'must have at least one process');
  const healthCheck = convertHealthCheck(job.map('healthCheckConfig'), templates);
  const lifecycle = job.map('lifecycle').map('http');
  const lifecyclePort = lifecycle.text('port') ?? HEALTH_PORT;
  if (
    (!job.has('lifecycle') || lifecycle.keys.length > 0) &&
    templates.ports.some(({ name }) => name === lifecyclePort)
  )
    job.note('lifecycle', 'a task is stopped with SIGTERM, and gets no request such as /quitquitquit first');
  lifecycle.skipAll();
  return {
    resources: convertResources(task.map('resources')),
    command,
    // Thermos has each process read this file, if an earlier one has written it.
    env: command?.includes(PROFILE) ? { BASH_ENV: PROFILE } : undefined,
    launchEnv: unlessEmpty(templates.launchEnv),
    ports: unlessEmpty(templates.ports),
    container,
    healthCheck,
  };
}

function convertResources(resources: Fields): Record<string, number> {
  const sizeMiB = (key: string): number => Math.ceil(requiredNumber(resources, key) / 2 ** 20);
  const gpus = resources.number('gpu');
  const cpus = Math.max(MIN_CPUS, requiredNumber(resources, 'cpu'));
  return { cpus, mem: sizeMiB('ram'), disk: sizeMiB('disk'), ...(gpus && { gpus }) };
}

/** It is one of `Container(docker)`, `Docker(image, parameters)` and `Mesos(image, volumes)`, and does not say which. */
function convertContainer(given: Fields): ContainerSpec | undefined {
  const info = given.has('docker') ? given.map('docker') : given;
  if (info.has('image') && !isMap(info.raw('image'))) {
    const parameters = info.maps('parameters').flatMap((parameter) => {
      const [key = '', value = ''] = [parameter.text('name'), parameter.text('value')];
      if (key === 'name') parameter.unsupported([], 'Mesos names the container, and refuses the parameter "name"');
      else if (value.includes('{{')) parameter.unsupported('value', "a Docker parameter's templates are not filled in");
      else return [{ key, value }];
      return [];
    });
    return { type: 'docker', image: info.text('image'), parameters: unlessEmpty(parameters) };
  }
  const volumes = unlessEmpty(info.maps('volumes').flatMap((volume) => convertHostVolume(volume, 'rw')));
  const image = info.map('image');
  image.refuse('imageId', 'appc images are not supported');
  const name = [image.text('name'), image.text('tag')].filter(Boolean).join(':');
  if (name === '' || image.has('imageId')) return volumes && { type: 'mesos', volumes };
  return { type: 'mesos', image: name, volumes };
}

/** Older releases have the checker's fields beside the timings. */
function convertHealthCheck(config: Fields, templates: Templates): JobHealthCheck | undefined {
  const checker = config.map('healthChecker');
  const shell = checker.has('shell') ? checker.map('shell') : config;
  const http = checker.has('http') ? checker.map('http') : config;
  const isShell = shell.uses('shellCommand');
  // Aurora checks by HTTP only if the task asks for a port of this name.
  if (!isShell && !templates.ports.some(({ name }) => name === HEALTH_PORT)) {
    for (const fields of [config, checker, http, shell]) fields.skipAll();
    return undefined;
  }
  config.skip('type');
  const path = http.text('endpoint') ?? '/health';
  http.skip('expectedResponse', 'expectedResponseCode');
  if (!isShell) config.note([], "passes on any status from 200 to 399, and does not look at the answer's text");
  if ((config.number('minConsecutiveSuccesses') ?? 1) > 1)
    config.note('minConsecutiveSuccesses', 'left out, as one pass makes a task ready');
  return {
    ...(isShell
      ? { command: `/bin/sh -c ${templates.word(shell, 'shellCommand')}` }
      : { http: { port: HEALTH_PORT, path } }),
    delay: '0s',
    interval: secondsAboveZero(config.number('intervalSecs') ?? 10),
    timeout: secondsAboveZero(config.number('timeoutSecs') ?? 1),
    gracePeriod: seconds(config.number('initialIntervalSecs') ?? 15),
    // Aurora counts the failures that are tolerated.
    maxFailures: (config.number('maxConsecutiveFailures') ?? 0) + 1,
  };
}
