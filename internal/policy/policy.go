// Package policy lets a command do what the collector's processors would, from the settings that the database keeps.
package policy

import (
	"context"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/price"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/redact"
	"github.com/agentcol/agentcol/internal/wiring"
	"github.com/agentcol/agentcol/processor/agentspanprocessor"
	"github.com/agentcol/agentcol/processor/redactprocessor"
)

// Saved gives the processors of the collector that last ran on the database, or else the default ones.
func Saved(ctx context.Context, db query.Control) (wiring.Chain, error) {
	policy, err := db.Policy(ctx)
	if policy == nil {
		return wiring.Chain{}.Complete(), err
	}
	return wiring.ParseChain(policy.Processors)
}

var factories = map[string]processor.Factory{wiring.AgentSpan: agentspanprocessor.NewFactory(), wiring.Redact: redactprocessor.NewFactory()}

// Processor is a step of a chain that can run outside its collector.
type Processor struct {
	processor.Factory
	Settings processor.Settings
	Config   component.Config
}

// Processors gives the steps of the chain that are ours.
func Processors(chain wiring.Chain) (ours []Processor, err error) {
	for _, step := range chain {
		factory := factories[step.Type()]
		if factory == nil {
			continue
		}
		config := factory.CreateDefaultConfig()
		err = confmap.NewFromStringMap(step.Settings).Unmarshal(config)
		if err == nil {
			err = confmap.Validate(config)
		}
		if err != nil {
			return nil, fmt.Errorf("processors::%s: %w", step.ID, err)
		}
		settings := processor.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: componenttest.NewNopTelemetrySettings()}
		ours = append(ours, Processor{factory, settings, config})
	}
	return ours, nil
}

// Foreign names the processors of a chain that may change records, and that only their own collector can run.
func Foreign(chain wiring.Chain) (ids []string) {
	for _, step := range chain {
		if factories[step.Type()] == nil && !slices.Contains([]string{"memory_limiter", "record_limit", "batch"}, step.Type()) {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

func labelling(chain wiring.Chain) (*agentspanprocessor.Config, error) {
	steps, err := Processors(chain.Complete().Of(wiring.AgentSpan))
	if err != nil {
		return nil, err
	}
	return steps[0].Config.(*agentspanprocessor.Config), nil
}

// Relabeler gives the rules by which the chain labels records.
func Relabeler(chain wiring.Chain) (query.Relabeler, error) {
	config, err := labelling(chain)
	if err != nil {
		return nil, err
	}
	return config.Labeler()
}

// Prices says for people which price list the database's collector uses.
func Prices(ctx context.Context, db query.Control) string {
	list, err := PriceList(ctx, db)
	if err != nil {
		return "not known, as the collector's settings cannot be read from here"
	}
	return list.Version().String()
}

// PriceList gives the prices of the collector that last ran on the database.
func PriceList(ctx context.Context, db query.Control) (*price.List, error) {
	chain, err := Saved(ctx, db)
	if err != nil {
		return nil, err
	}
	config, err := labelling(chain)
	if err != nil {
		return nil, err
	}
	return price.NewList(config.Prices)
}

// StoredForms gives the forms in which a user's id may be stored: as it is, or
// as the pseudonym that the chain gives it, or that the default one did before.
func StoredForms(ctx context.Context, chain wiring.Chain, id string) ([]string, error) {
	forms := []string{id}
	for _, redaction := range []wiring.Chain{chain.Of(wiring.Redact), {{ID: wiring.Redact}}} {
		steps, err := Processors(redaction)
		if err != nil {
			return nil, err
		}
		td := ptrace.NewTraces()
		attrs := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().Attributes()
		attrs.PutStr(attr.UserID, id)
		nowhere, _ := consumer.NewTraces(func(context.Context, ptrace.Traces) error { return nil }) // It fails only for no function.
		for _, step := range steps {
			redactor, err := step.CreateTraces(ctx, step.Settings, step.Config, nowhere)
			if err == nil {
				err = redactor.ConsumeTraces(ctx, td)
			}
			if err != nil {
				return nil, err
			}
		}
		// A plain mask would stand for other users too.
		if stored, ok := attrs.Get(attr.UserID); ok && stored.Str() != redact.Mask {
			forms = append(forms, stored.Str())
		}
	}
	return forms, nil
}
