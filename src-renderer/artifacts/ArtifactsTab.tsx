import './artifacts.css';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { Tabs } from 'radix-ui';
import type { ReactNode } from 'react';
import { type Outputs, trpc } from '../api/client.ts';
import { fetchBytes } from '../api/connection.ts';
import { problemOf } from '../api/problem.ts';
import { useRemembered } from '../api/remembered.ts';
import { useCommands } from '../commands/registry.ts';
import Markdown from '../markdown/Markdown.tsx';
import { usePicture } from '../markdown/picture.ts';
import type { TabProps } from '../navigation/navigation.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { ProblemState } from '../ui/states.tsx';
import { attempt } from '../ui/toasts.tsx';
import { ARTIFACT_FACES, showArtifact, useArtifacts } from './hasArtifacts.ts';

interface Props {
  id: string;
  artifact: Outputs['agent']['artifacts'][number];
}

const PATH = '/api/artifact';

function loaded(
  { data, error, refetch }: UseQueryResult<string, unknown>,
  show: (data: string) => ReactNode,
) {
  if (error)
    return (
      <ProblemState
        problem={problemOf(error)}
        actions={<Button onClick={() => refetch()}>Try again</Button>}
      />
    );
  return data === undefined ? null : show(data);
}

function Page({ id, artifact }: Props) {
  const address = useQuery(trpc.agent.artifactUrl.queryOptions({ id, artifact: artifact.id }));
  return loaded(address, (url) => (
    <iframe
      className="artifact-page"
      title={artifact.title}
      src={url}
      sandbox="allow-scripts"
      referrerPolicy="no-referrer"
    />
  ));
}

function Picture({ id, artifact }: Props) {
  return loaded(usePicture(PATH, { id, artifact: artifact.id }), (url) => (
    <img className="artifact-picture" src={url} alt={artifact.title} />
  ));
}

function Report({ id, artifact }: Props) {
  const text = useQuery({
    queryKey: ['artifact', artifact.id],
    queryFn: async () => (await fetchBytes(PATH, { id, artifact: artifact.id })).text(),
  });
  return loaded(text, (markdown) => (
    <article className="artifact-text">
      <Markdown sessionId={id} text={markdown} />
    </article>
  ));
}

const VIEWS = { report: Report, plan: Report, image: Picture, html: Page };

async function download({ id, artifact }: Props): Promise<void> {
  const bytes = await (await fetchBytes(PATH, { id, artifact: artifact.id })).arrayBuffer();
  const ending = /\/(\w+)/.exec(artifact.mediaType)?.[1]?.replace('plain', 'md');
  // As plain bytes, so that a page is saved and never opened on the workbench's origin.
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: `${artifact.title}.${ending}` }).click();
  URL.revokeObjectURL(href);
}

export default function ArtifactsTab({ session: { id }, active }: TabProps) {
  const artifacts = useArtifacts(id);
  const [wanted] = useRemembered(`${id}/artifact`, '');
  const artifact = artifacts.find(({ title }) => title === wanted) ?? artifacts[0];
  const save = () => attempt(() => artifact && download({ id, artifact }));
  useCommands([
    {
      id: 'artifact.save',
      title: 'Save the artifact',
      group: 'Agent',
      icon: Download,
      disabled: !active,
      run: save,
    },
  ]);
  if (!artifact) return null;
  const View = VIEWS[artifact.kind];
  return (
    <Tabs.Root
      className="pane"
      value={artifact.id}
      onValueChange={(next) => showArtifact(id, artifacts.find((each) => each.id === next)?.title ?? '')}
    >
      <div className="toolbar">
        <Tabs.List className="tabs grow" aria-label="Published by the agent">
          {artifacts.map((each) => {
            const { icon: Icon, label } = ARTIFACT_FACES[each.kind];
            return (
              <Tabs.Trigger
                key={each.id}
                className="tab"
                value={each.id}
                title={`${label} · ${new Date(each.createdAt).toLocaleString()}`}
              >
                <Icon aria-hidden />
                <span className="truncate">{each.title}</span>
              </Tabs.Trigger>
            );
          })}
        </Tabs.List>
        <IconButton icon={Download} label="Save a copy" onClick={save} />
      </div>
      <Tabs.Content key={artifact.id} className="pane artifact" value={artifact.id}>
        <View id={id} artifact={artifact} />
      </Tabs.Content>
    </Tabs.Root>
  );
}
