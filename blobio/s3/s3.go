// Package s3 adds s3:// locations to blobio when it is imported.
package s3

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/blobio/internal/cloud"
	"github.com/icebergsql/icebergsql/internal/awsconfig"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/transport"
)

func init() { blobio.Register("s3", open) }

// connection is a bucket in the region where it is believed to be.
type connection struct {
	target blobio.Target
	config aws.Config
	bucket atomic.Pointer[blob.Bucket]
}

func open(ctx context.Context, target blobio.Target) (blobio.Bucket, error) {
	if endpoint := target.Properties["s3.endpoint"]; endpoint != "" {
		if u, err := url.Parse(endpoint); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
			return nil, sqlerr.New(sqlerr.InvalidConfig, "s3.endpoint must be a URL such as https://host:9000")
		}
	}
	config, err := awsconfig.Load(ctx, target.Properties)
	if err != nil {
		return nil, err
	}
	c := &connection{target: target, config: config}
	if err := c.connect(config.Region); err != nil {
		return nil, err
	}
	return &cloud.Bucket{Target: target, Blob: c.bucket.Load, Status: status, Listed: listed, Adjust: c.followRegion}, nil
}

func (c *connection) connect(region string) error {
	properties := c.target.Properties
	corrected := &corrections{}
	corrected.client = s3.NewFromConfig(c.config, func(o *s3.Options) {
		o.Region, o.APIOptions = region, append(slices.Clip(o.APIOptions), corrected.install)
		if endpoint := properties["s3.endpoint"]; endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		// Few stores other than AWS have a DNS name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		if style := properties["s3.path-style-access"]; style != "" {
			o.UsePathStyle = strings.EqualFold(style, "true")
		}
		// Some of them also reject the checksums that the SDK adds by default.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.ContinueHeaderThresholdBytes = -1
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.RateLimiter, r.MaxBackoff = ratelimit.None, 300*time.Millisecond
			r.Backoff = retry.NewExponentialJitterBackoff(r.MaxBackoff)
		})

		httpClient := transport.WithoutRedirects(c.target.HTTPClient)
		o.Credentials = aws.CredentialsProviderFunc(c.credentials)
		if sign := c.target.SignS3; sign != nil {
			httpClient = transport.Prepared(httpClient, func(req *http.Request) error { return sign(req, region) })
			o.Credentials = aws.AnonymousCredentials{}
		} else if strings.EqualFold(properties["s3.anonymous"], "true") {
			o.Credentials = aws.AnonymousCredentials{}
		}
		o.HTTPClient = httpClient
	})
	options := &s3blob.Options{RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired}
	switch kind := strings.ToLower(properties["s3.sse.type"]); kind {
	case "", "none":
	case "s3":
		options.EncryptionType = types.ServerSideEncryptionAes256
	case "kms":
		options.EncryptionType, options.KMSEncryptionID = types.ServerSideEncryptionAwsKms, properties["s3.sse.key"]
	default:
		return sqlerr.New(sqlerr.InvalidConfig, "s3.sse.type must be none, s3 or kms, not %q", kind)
	}
	bucket, err := s3blob.OpenBucket(context.Background(), corrected.client, c.target.Name, options)
	if err == nil {
		c.bucket.Store(bucket)
	}
	return err
}

func (c *connection) credentials(ctx context.Context) (aws.Credentials, error) {
	vended, err := cloud.Credentials(ctx, c.target)
	if keys, ok := awsconfig.Keys(vended); ok || err != nil {
		return keys, err
	}
	return c.config.Credentials.Retrieve(ctx)
}

// followRegion moves to the region that S3 names when it is asked in another.
func (c *connection) followRegion(err error) bool {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || response.Response == nil || response.Response.Response == nil {
		return false
	}
	region, code := response.Response.Header.Get("X-Amz-Bucket-Region"), response.HTTPStatusCode()
	misdirected := code == http.StatusMovedPermanently || (code == http.StatusBadRequest && region != c.config.Region)
	return misdirected && region != "" && c.connect(region) == nil
}

func status(err error) *transport.StatusError {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	if !ok || response.Response == nil || response.Response.Response == nil {
		return nil
	}
	found := &transport.StatusError{Status: response.HTTPStatusCode()}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		found.Detail = strings.TrimSuffix(api.ErrorCode()+": "+api.ErrorMessage(), ": ")
		switch api.ErrorCode() {
		case "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
			found.Status = http.StatusForbidden // S3 says 400
		case "RequestTimeout":
			found.Status = http.StatusRequestTimeout
		}
	}
	return found
}

func listed(object *blob.ListObject) cloud.Listed {
	var file types.Object
	if object.As(&file) {
		return cloud.Listed{Key: aws.ToString(file.Key), Tag: aws.ToString(file.ETag)}
	}
	var dir types.CommonPrefix
	object.As(&dir)
	return cloud.Listed{Key: aws.ToString(dir.Prefix)}
}
