// A host's page. It is by name and not by agent, since a drain is, and an agent that returns may have a new id.
import type { AgentView, HostView } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { COSTLY, usePoll } from '../../data/poll.js';
import { href, type Route } from '../../data/route.js';
import { Action } from '../../ui/action.js';
import { GiveUp } from '../../ui/force.js';
import { Loaded, NoAnswer } from '../../ui/loaded.js';
import { Card, Chips, Facts, Heading, Moment, Time } from '../../ui/parts.js';
import { Drain, DrainAction } from './drain-actions.js';
import { DrainState, Holdups, leftText } from './holdups.js';
import { HostTasks } from './host-tasks.js';
import { Mode, usageOf } from './mode.js';

export function Host({ hostname, query }: { hostname: string; query: Route['query'] }): VNode {
  const polled = usePoll('getHost', { hostname }, COSTLY);
  const agents = usePoll('listAgents', { query: { host: hostname } }, COSTLY);
  const { data: host, error } = polled;
  const items = agents.data?.items ?? [];
  // The tasks of a restored store can be on an agent whose host is not known.
  const isUnknown = error?.code === 'host-not-found';
  return (
    <>
      <Heading title={hostname}>{host && <HostActions host={host} agents={items} />}</Heading>
      {isUnknown && agents.data?.items.length === 0 ? (
        <p class="panel empty">
          There is no host of this name. <a href={href(['agents'])}>See the agents.</a>
        </p>
      ) : (
        <>
          {error && !host && !isUnknown && <NoAnswer of={polled} />}
          {host && (host.drain ?? host.maintenance) && <DrainCard host={host} />}
          <Loaded of={agents}>
            {() =>
              items.length === 0 ? (
                <p class="panel empty">The scheduler knows of no agent on this host.</p>
              ) : (
                items.map((agent) => <AgentCards key={agent.agentId} agent={agent} />)
              )
            }
          </Loaded>
          <HostTasks hostname={hostname} agents={items} query={query} />
        </>
      )}
    </>
  );
}

function HostActions({ host, agents }: { host: HostView; agents: readonly AgentView[] }): VNode {
  const { hostname, drain, unreachableTasks } = host;
  return (
    <>
      {!drain && agents.some(({ rest }) => rest) && (
        <Action
          label="End rest"
          question={`End the rest of ${hostname}?`}
          perform={() => api.call('undrainHost', { hostname })}
        >
          <p>Tasks are placed there again at once. Do this when you have mended the host.</p>
        </Action>
      )}
      {drain && unreachableTasks.length > 0 && (
        <GiveUp of={hostname} repeat={(query) => api.call('drainHost', { hostname, query })} />
      )}
      {drain && <Drain host={host} />}
      <DrainAction host={host} />
    </>
  );
}

function DrainCard({ host }: { host: HostView }): VNode {
  const { drain, maintenance } = host;
  return (
    <Card
      title="Drain"
      beside={
        <span>
          <DrainState host={host} />
        </span>
      }
    >
      <Facts
        of={{
          Began: drain && <Time at={drain.since} />,
          By: drain?.actor,
          Reason: drain?.reason,
          Deadline: drain && (drain.deadline ? <Moment at={drain.deadline} /> : 'none'),
          'Window from': maintenance && <Moment at={maintenance.start} />,
          'Window until': maintenance?.end && <Moment at={maintenance.end} />,
          Left: leftText(host),
          'Waits for': host.holdups.length > 0 ? <Holdups of={host} /> : undefined,
        }}
      />
    </Card>
  );
}

function AgentCards({ agent }: { agent: AgentView }): VNode {
  const { agentId, attributes } = agent;
  const usage = { CPUs: usageOf(agent, 'cpus'), Memory: usageOf(agent, 'mem'), GPUs: usageOf(agent, 'gpus') };
  return (
    <div class="cards">
      <Card title="Agent">
        <Facts
          of={{
            Mode: <Mode agent={agent} isFull />,
            Id: <code>{agentId}</code>,
            Attributes: Object.keys(attributes).length > 0 ? <Chips of={attributes} /> : undefined,
          }}
        />
      </Card>
      {Object.values(usage).some(Boolean) && (
        <Card title="Resources in use">
          <Facts of={usage} />
        </Card>
      )}
    </div>
  );
}
