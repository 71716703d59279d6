// Package awsconfig finds AWS settings and credentials, for S3 and for catalogs behind SigV4.
package awsconfig

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Keys returns the credentials that Iceberg's properties hold, if any.
func Keys(properties map[string]string) (aws.Credentials, bool) {
	keys := aws.Credentials{
		AccessKeyID:     properties["s3.access-key-id"],
		SecretAccessKey: properties["s3.secret-access-key"],
		SessionToken:    properties["s3.session-token"],
	}
	return keys, keys.AccessKeyID != "" || keys.SecretAccessKey != ""
}

// Load returns the standard configuration, overlaid by the properties. It makes no request: the
// standard credential chain is consulted only when Credentials is, and the properties hold no keys.
func Load(ctx context.Context, properties map[string]string) (aws.Config, error) {
	keys, explicit := Keys(properties)
	if explicit && !keys.HasKeys() {
		return aws.Config{}, sqlerr.New(sqlerr.InvalidConfig, "s3.access-key-id and s3.secret-access-key must be given together")
	}
	cfg, loadErr := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}), config.WithSharedConfigProfile(properties["s3.profile-name"]))
	cfg.Region = cmp.Or(properties["s3.region"], properties["client.region"], cfg.Region, "us-east-1")
	chain := cfg.Credentials
	cfg.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (found aws.Credentials, err error) {
		if explicit {
			return keys, nil
		}
		if err = loadErr; err == nil {
			found, err = chain.Retrieve(ctx)
		}
		if err != nil {
			return found, sqlerr.New(sqlerr.InvalidAuthorization,
				"no AWS credentials were found: set s3.access-key-id and s3.secret-access-key, or s3.anonymous=true for a public bucket (%w)", err)
		}
		return found, nil
	})
	return cfg, nil
}
