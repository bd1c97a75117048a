import { href, useRoute } from "../../shell/route.js";
import { PageHead, Tabs } from "../../ui/surfaces.js";
import { Overview } from "./overview.js";
import { PersonPreview } from "./person.js";

export function PreviewPage() {
  const overview = useRoute().path === "preview/overview";
  return (
    <>
      <PageHead title="Preview">See exactly which tools the model gets under your draft, and why.</PageHead>
      <Tabs
        label="Preview"
        tabs={[
          { href: href("preview"), label: "One person", current: !overview },
          { href: href("preview/overview"), label: "Roles by connectors", current: overview },
        ]}
      />
      {overview ? <Overview /> : <PersonPreview />}
    </>
  );
}
