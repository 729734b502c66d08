// Maintenance schedules. A machine is a hostname and an ip, and an agent is on it only if both match.
import { isIP } from 'node:net';
import type { v1 } from '@paceline/mesos/codec';
import { sent } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { removeAgent } from './agent-removal.js';
import { badRequest, OK, type Answer } from './answer.js';
import type { Cluster } from './cluster.js';
import { clearFilters, rescindAllOn } from './offers.js';

type Machine = v1.MachineID.$Properties;
type Schedule = v1.maintenance.Schedule.$Properties;
type Windows = Map<string, v1.Unavailability.$Properties>;

export function machineName({ hostname, ip }: Machine): string {
  return [hostname?.toLowerCase(), ip && `(${ip})`].filter(Boolean).join(' ');
}

function windowsOf(schedule: Schedule): Windows {
  const entries = (schedule.windows ?? []).flatMap(({ machine_ids, unavailability }) =>
    (machine_ids ?? []).map((machine) => [machineName(machine), unavailability] as const),
  );
  return new Map(entries);
}

function scheduledMachines(schedule: Schedule): Machine[] {
  return (schedule.windows ?? []).flatMap(({ machine_ids }) => machine_ids ?? []);
}

export function unavailabilityOf(cluster: Cluster, agent: Agent): v1.Unavailability.$Properties | undefined {
  return windowsOf(cluster.schedule).get(machineName(agent));
}

function machinesProblem(machines: readonly Machine[]): string | undefined {
  if (machines.length === 0) return 'List of machines is empty';
  const names = new Set<string>();
  for (const machine of machines) {
    const name = machineName(machine);
    if (!name) return "Both 'hostname' and 'ip' for a machine are empty";
    if (sent(machine, 'ip') && isIP(machine.ip ?? '') !== 4) return `Failed to parse the IP of machine '${name}'`;
    if (names.has(name)) return `Machine '${name}' appears more than once`;
    names.add(name);
  }
  return undefined;
}

function scheduleProblem(cluster: Cluster, schedule: Schedule): string | undefined {
  for (const { machine_ids, unavailability } of schedule.windows ?? []) {
    if (!machine_ids?.length) return 'List of machines in the maintenance window is empty';
    if (unavailability.duration?.nanoseconds.isNegative()) return "Unavailability 'duration' is negative";
  }
  const windows = windowsOf(schedule);
  const dropped = [...cluster.downMachines].find((name) => !windows.has(name));
  if (dropped) return `Machine '${dropped}' is deactivated and cannot be removed from the schedule`;
  return windows.size > 0 ? machinesProblem(scheduledMachines(schedule)) : undefined;
}

export function updateSchedule(cluster: Cluster, schedule: Schedule): Answer {
  const problem = scheduleProblem(cluster, schedule);
  if (problem) return badRequest(problem);
  cluster.schedule = schedule;
  const windows = windowsOf(schedule);
  // Mesos rescinds on every agent, also on those that no schedule has ever named.
  for (const agent of cluster.agents.values()) {
    agent.unavailability = windows.get(machineName(agent));
    agent.inverseOfferAnswers = [];
    rescindAllOn(cluster, agent);
    clearFilters(cluster, agent, ({ refused }) => !refused);
  }
  return OK;
}

function modeProblem(cluster: Cluster, machines: readonly Machine[], mustBeDown: boolean): string | undefined {
  const windows = windowsOf(cluster.schedule);
  for (const name of machines.map(machineName)) {
    if (!windows.has(name)) return `Machine '${name}' is not part of a maintenance schedule`;
    if (cluster.downMachines.has(name) === mustBeDown) continue;
    return `Machine '${name}' is not in ${mustBeDown ? 'DOWN mode and cannot be brought up' : 'DRAINING mode and cannot be brought down'}`;
  }
  return undefined;
}

export function startMaintenance(cluster: Cluster, machines: readonly Machine[]): Answer {
  const problem = machinesProblem(machines) ?? modeProblem(cluster, machines, false);
  if (problem) return badRequest(problem);
  for (const machine of machines) cluster.downMachines.add(machineName(machine));
  for (const agent of cluster.agents.values()) {
    if (cluster.downMachines.has(machineName(agent))) removeAgent(cluster, agent, "Operator initiated 'Machine DOWN'");
  }
  return OK;
}

export function stopMaintenance(cluster: Cluster, machines: readonly Machine[]): Answer {
  const problem = machinesProblem(machines) ?? modeProblem(cluster, machines, true);
  if (problem) return badRequest(problem);
  const names = new Set(machines.map(machineName));
  for (const name of names) cluster.downMachines.delete(name);
  const windows = (cluster.schedule.windows ?? []).map(({ machine_ids, unavailability }) => ({
    machine_ids: (machine_ids ?? []).filter((machine) => !names.has(machineName(machine))),
    unavailability,
  }));
  cluster.schedule = { windows: windows.filter(({ machine_ids }) => machine_ids.length > 0) };
  return OK;
}

export function maintenanceStatus(cluster: Cluster): v1.maintenance.ClusterStatus.$Properties {
  const answers = new Map<string, v1.allocator.InverseOfferStatus.$Properties[]>();
  for (const agent of cluster.agents.values()) {
    const name = machineName(agent);
    answers.set(name, [...(answers.get(name) ?? []), ...agent.inverseOfferAnswers]);
  }
  const machines = scheduledMachines(cluster.schedule);
  const isDown = (machine: Machine): boolean => cluster.downMachines.has(machineName(machine));
  return {
    draining_machines: machines
      .filter((id) => !isDown(id))
      .map((id) => ({ id, statuses: answers.get(machineName(id)) })),
    down_machines: machines.filter(isDown),
  };
}
