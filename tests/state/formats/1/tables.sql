CREATE FUNCTION public.toolrank_revise() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN NEW.revision := gen_random_uuid(); RETURN NEW; END$$;
CREATE TABLE public.toolrank_format (
    version integer NOT NULL
);
CREATE TABLE public.toolrank_logs (
    installation text NOT NULL COLLATE pg_catalog."C",
    log text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    entry text NOT NULL
);
ALTER TABLE public.toolrank_logs ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.toolrank_logs_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.toolrank_records (
    installation text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    revision uuid DEFAULT gen_random_uuid() NOT NULL,
    text text NOT NULL
);
INSERT INTO public.toolrank_format VALUES (1);
INSERT INTO public.toolrank_logs OVERRIDING SYSTEM VALUE VALUES ('default', 'audit', 1, '{"version":1,"type":"bind","at":1800000000000,"installation":"default","person":"ada","roles":["dev"],"revision":"c7e62ba6-de67-4299-ab26-26ae7cc104f5","counts":{"allow":0,"approval":1,"block":1}}');
INSERT INTO public.toolrank_logs OVERRIDING SYSTEM VALUE VALUES ('default', 'audit', 2, '{"version":1,"type":"call","at":1800000000000,"installation":"default","person":"ada","roles":["dev"],"revision":"c7e62ba6-de67-4299-ab26-26ae7cc104f5","connector":"git","tool":"merge","verdict":{"decision":"approval","reason":"global_approval","rule":1},"rule":{"scope":"global","target":{"connector":"git","tool":"merge"},"decision":"approval"},"outcome":"pending","argsDigest":"6461b20cebcb7034bd8b13089d21a90cf5ce300bd7d74eb625c7a342cf6ccdac","approvalId":"982c2f9e71df354525a6c3c6-254fcd7174137b132a2f31e070ee2784"}');
INSERT INTO public.toolrank_logs OVERRIDING SYSTEM VALUE VALUES ('default', 'audit', 3, '{"version":1,"type":"call","at":1800000000000,"installation":"default","person":"ada","roles":["dev"],"revision":"c7e62ba6-de67-4299-ab26-26ae7cc104f5","connector":"builtin","tool":"write_file","verdict":{"decision":"approval","reason":"builtin","rule":null},"rule":null,"outcome":"pending","argsDigest":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","approvalId":"982c2f9e71df354525a6c3c6-4a4c5f2e2e9ffc2fb0184f8df54d0f6f"}');
INSERT INTO public.toolrank_logs OVERRIDING SYSTEM VALUE VALUES ('default', 'audit', 4, '{"version":1,"type":"answer","at":1800000000000,"installation":"default","person":"ada","approvalId":"982c2f9e71df354525a6c3c6-4a4c5f2e2e9ffc2fb0184f8df54d0f6f","connector":"builtin","tool":"write_file","by":"ada","answer":"always"}');
INSERT INTO public.toolrank_records VALUES ('default', 'versions/1-05fe566bd73fa2c7c82bf90cdc79f298', '858ab9bc-a4bd-456c-a653-d629f6f11f01', '{"version":1,"summary":{"at":1800000000000,"kind":"replace","by":"ada","changes":{"added":{"connectors":[{"id":"git"}],"roles":[{"id":"dev"}],"baseline":[],"rules":[{"scope":{"role":"dev"},"target":{"connector":"git"},"decision":"allow"},{"scope":"global","target":{"connector":"git","tool":"merge"},"decision":"approval"}],"pins":[]},"removed":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]}},"counts":{"added":4,"removed":0}},"text":"{\n  \"version\": 1,\n  \"connectors\": [\n    { \"id\": \"git\" }\n  ],\n  \"roles\": [\n    { \"id\": \"dev\" }\n  ],\n  \"rules\": [\n    { \"scope\": { \"role\": \"dev\" }, \"target\": { \"connector\": \"git\" }, \"decision\": \"allow\" },\n    { \"scope\": \"global\", \"target\": { \"connector\": \"git\", \"tool\": \"merge\" }, \"decision\": \"approval\" }\n  ]\n}\n"}');
INSERT INTO public.toolrank_records VALUES ('default', 'versions/2-2a3541ef2ec3f4c6a78882f9bd2acff4', '1b067b6c-3c8e-4b1a-841b-bdc44200c0b6', '{"version":1,"summary":{"at":1800000000000,"kind":"edit","by":"bo","message":"Frozen","changes":{"added":{"connectors":[],"roles":[],"baseline":[],"rules":[{"scope":"global","target":{"connector":"git","tool":"push"},"decision":"block"}],"pins":[{"connector":"git","tool":"pull","fingerprint":"v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00"}]},"removed":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]}},"counts":{"added":2,"removed":0}},"text":"{\n  \"version\": 1,\n  \"connectors\": [\n    { \"id\": \"git\" }\n  ],\n  \"roles\": [\n    { \"id\": \"dev\" }\n  ],\n  \"rules\": [\n    { \"scope\": { \"role\": \"dev\" }, \"target\": { \"connector\": \"git\" }, \"decision\": \"allow\" },\n    { \"scope\": \"global\", \"target\": { \"connector\": \"git\", \"tool\": \"merge\" }, \"decision\": \"approval\" },\n    { \"scope\": \"global\", \"target\": { \"connector\": \"git\", \"tool\": \"push\" }, \"decision\": \"block\" }\n  ],\n  \"pins\": [\n    { \"connector\": \"git\", \"tool\": \"pull\", \"fingerprint\": \"v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00\" }\n  ]\n}\n"}');
INSERT INTO public.toolrank_records VALUES ('default', 'policy', 'c7e62ba6-de67-4299-ab26-26ae7cc104f5', '{
  "version": 1,
  "connectors": [
    { "id": "git" }
  ],
  "roles": [
    { "id": "dev" }
  ],
  "rules": [
    { "scope": { "role": "dev" }, "target": { "connector": "git" }, "decision": "allow" },
    { "scope": "global", "target": { "connector": "git", "tool": "merge" }, "decision": "approval" },
    { "scope": "global", "target": { "connector": "git", "tool": "push" }, "decision": "block" }
  ],
  "pins": [
    { "connector": "git", "tool": "pull", "fingerprint": "v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00" }
  ]
}
');
INSERT INTO public.toolrank_records VALUES ('default', 'history', 'e2b1c93b-bcb7-4989-beec-86c40721849b', '{"version":1,"entries":[{"number":2,"revision":"c7e62ba6-de67-4299-ab26-26ae7cc104f5","at":1800000000000,"kind":"edit","by":"bo","message":"Frozen","changes":{"added":{"connectors":[],"roles":[],"baseline":[],"rules":[{"scope":"global","target":{"connector":"git","tool":"push"},"decision":"block"}],"pins":[{"connector":"git","tool":"pull","fingerprint":"v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00"}]},"removed":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]}},"counts":{"added":2,"removed":0},"restorable":true,"digest":"2a3541ef2ec3f4c6a78882f9bd2acff4","characters":554},{"number":1,"revision":"a2dedfa6-683a-43eb-b245-cafdc91f9796","at":1800000000000,"kind":"replace","by":"ada","changes":{"added":{"connectors":[{"id":"git"}],"roles":[{"id":"dev"}],"baseline":[],"rules":[{"scope":{"role":"dev"},"target":{"connector":"git"},"decision":"allow"},{"scope":"global","target":{"connector":"git","tool":"merge"},"decision":"approval"}],"pins":[]},"removed":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]}},"counts":{"added":4,"removed":0},"restorable":true,"digest":"05fe566bd73fa2c7c82bf90cdc79f298","characters":310}]}');
INSERT INTO public.toolrank_records VALUES ('default', 'playbooks', 'c21fe4c2-520f-46dd-9bd7-5a257ec34257', '{"version":1,"playbooks":[{"id":"release","tasks":[{"id":"ship","tools":[{"connector":"git","tool":"push"}]}]}]}');
INSERT INTO public.toolrank_records VALUES ('default', 'arguments/982c2f9e71df354525a6c3c6-254fcd7174137b132a2f31e070ee2784', '31da8400-043b-4409-b72a-9a3da0b409e3', '{"version":1,"expiresAt":1800003600000,"args":{"branch":"main"}}');
INSERT INTO public.toolrank_records VALUES ('default', 'catalog/9a881b9b9f23849475296a8cd768ea19', '039eff57-3dd4-42e7-b711-3cb2f19a6342', '{"version":1,"connector":"git","tools":[{"name":"pull","firstSeenAt":1800000000000,"lastSeenAt":1800000000000,"mark":"changed","previous":"v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00","variants":[{"fingerprint":"v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00","lastSeenAt":1800000000000},{"fingerprint":"v1:bab6e0574d93685a454dd6a62c086ca641da000fa4ef411217e99ce36a66969c","lastSeenAt":1800000000000}]},{"name":"merge","firstSeenAt":1800000000000,"lastSeenAt":1800000000000,"mark":"new","variants":[{"fingerprint":"v1:5500d33633a2fb3925fdbf0ff44b2992c451eb49cf0cfbdd499b250ccd62cc93","lastSeenAt":1800000000000}]}],"definitions":{"v1:5ec5acb54c929bc02096d53a3fea3e2cdd5502fd865ec00067d947ffb8e2fa00":{"description":"Before."},"v1:bab6e0574d93685a454dd6a62c086ca641da000fa4ef411217e99ce36a66969c":{"description":"After."},"v1:5500d33633a2fb3925fdbf0ff44b2992c451eb49cf0cfbdd499b250ccd62cc93":{"description":"Runs merge."}}}');
INSERT INTO public.toolrank_records VALUES ('Café/100%25%00', 'versions/1-4b8894d57dfa621e534ef4eb25263e8f', '774eab8a-1d6f-4ce2-a872-4074078b4122', '{"version":1,"summary":{"at":1800000000000,"kind":"replace","by":"cy","changes":{"added":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]},"removed":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]}},"counts":{"added":0,"removed":0}},"text":"{\n  \"version\": 1\n}\n"}');
INSERT INTO public.toolrank_records VALUES ('default', 'approvals/982c2f9e71df354525a6c3c6', '26fdaacb-6044-4bb2-b87f-8bc98485ab7a', '{"version":1,"approvals":[{"id":"982c2f9e71df354525a6c3c6-254fcd7174137b132a2f31e070ee2784","state":"pending","person":"ada","connector":"git","tool":"merge","binding":"08b75e337ded39380cb938e3b38f8ea661df6f568099a7ce7a68c4704901934b","callId":"call-1","rememberable":false,"createdAt":1800000000000,"expiresAt":1800003600000},{"id":"982c2f9e71df354525a6c3c6-4a4c5f2e2e9ffc2fb0184f8df54d0f6f","state":"approved","person":"ada","connector":"builtin","tool":"write_file","binding":"5ea1176c5cb3997f88c14fbf7151224cc7b9d6a592f83f7c05cd1b021a344a82","rememberable":true,"createdAt":1800000000000,"expiresAt":1800003600000,"answeredBy":"ada"}],"remembered":["write_file"]}');
INSERT INTO public.toolrank_records VALUES ('Café/100%25%00', 'policy', '3c60c76a-c05f-4bbd-8564-3b5fd20f0c0d', '{
  "version": 1
}
');
INSERT INTO public.toolrank_records VALUES ('Café/100%25%00', 'history', 'd6634847-ece3-4271-afa2-f4b2b8ddde46', '{"version":1,"entries":[{"number":1,"revision":"3c60c76a-c05f-4bbd-8564-3b5fd20f0c0d","at":1800000000000,"kind":"replace","by":"cy","changes":{"added":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]},"removed":{"connectors":[],"roles":[],"baseline":[],"rules":[],"pins":[]}},"counts":{"added":0,"removed":0},"restorable":true,"digest":"4b8894d57dfa621e534ef4eb25263e8f","characters":19}]}');
SELECT pg_catalog.setval('public.toolrank_logs_position_seq', 4, true);
ALTER TABLE ONLY public.toolrank_format
    ADD CONSTRAINT toolrank_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.toolrank_logs
    ADD CONSTRAINT toolrank_logs_pkey PRIMARY KEY (installation, log, "position");
ALTER TABLE ONLY public.toolrank_records
    ADD CONSTRAINT toolrank_records_pkey PRIMARY KEY (installation, key);
CREATE TRIGGER toolrank_revise BEFORE UPDATE ON public.toolrank_records FOR EACH ROW EXECUTE FUNCTION public.toolrank_revise();
